/**
 * The peer of `gc_bench full`: times System.gc() on the graphs of object_graphs.cpp.
 * Usage: FullCollection SHAPE MEBIBYTES ROUNDS
 */
public final class FullCollection {
    static final class Node {
        Node left;
        Object right;
        int value;
    }

    static final int PARTS = 64;
    static final int NODE_SIZE = 24;
    static final int BALLAST_PIECE = 32 << 10;

    static String shape;
    static int nodes;
    static long random;
    static Object[] ballast;
    static Node[] graph;

    static int nextRandom() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return (int) (random >>> 33);
    }

    static Node newNode(Node left, Object right) {
        Node node = new Node();
        node.left = left;
        node.right = right;
        node.value = nodes++;
        return node;
    }

    static byte[] newPayload() {
        int bound = 32 << Integer.numberOfTrailingZeros(nextRandom() | 128);
        return new byte[nextRandom() % bound];
    }

    static Node buildTree(int count) {
        if (count == 0) return null;
        Node node = newNode(null, null);
        node.left = buildTree(count / 2);
        node.right = buildTree((count - 1) / 2);
        return node;
    }

    static void build(long bytes) {
        nodes = 0;
        random = 0;
        boolean mixed = shape.equals("mixed");
        boolean interleaved = shape.equals("interleaved");
        int perPart = (int) (bytes / (mixed ? 116 : NODE_SIZE) / PARTS);
        Node[] earlier = shape.equals("random") ? new Node[perPart * PARTS] : null;
        graph = new Node[PARTS];
        if (shape.equals("trees")) {
            for (int part = 0; part < PARTS; part++) graph[part] = buildTree(perPart);
            return;
        }
        for (int index = 0; index < perPart * PARTS; index++) {
            Object right = mixed ? newPayload() : null;
            if (earlier != null && index > 0) right = earlier[nextRandom() % index];
            int head = interleaved ? index % PARTS : index / perPart;
            graph[head] = newNode(graph[head], right);
            if (earlier != null) earlier[index] = graph[head];
        }
    }

    static void thin() {
        if (!shape.equals("mixed")) return;
        for (Node head : graph) {
            for (Node node = head; node != null; node = node.left) {
                if (nextRandom() % 4 == 0) node.right = null;
            }
        }
    }

    static long treeChecksum(Node node) {
        if (node == null) return 0;
        return node.value + 3 * treeChecksum(node.left) + 5 * treeChecksum((Node) node.right);
    }

    static long checksum() {
        long sum = 0;
        for (Node head : graph) {
            if (shape.equals("trees")) {
                sum = sum * 31 + treeChecksum(head);
                continue;
            }
            for (Node node = head; node != null; node = node.left) {
                sum = sum * 31 + node.value;
                if (node.right instanceof byte[] payload) sum += payload.length;
                if (node.right instanceof Node other) sum += other.value;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        shape = arguments[0];
        long bytes = Long.parseLong(arguments[1]) << 20;
        double best = Double.MAX_VALUE;
        for (int round = Integer.parseInt(arguments[2]); round > 0; round--) {
            graph = null;
            System.gc();
            ballast = new Object[] {new byte[BALLAST_PIECE], new byte[BALLAST_PIECE]};
            build(bytes);
            System.gc();  // Packs the graph into the old generation, above the ballast.
            ballast = null;
            thin();
            long start = System.nanoTime();
            System.gc();
            best = Math.min(best, (System.nanoTime() - start) / 1e6);
        }
        System.out.println("{\"pause_ms\": " + best + ", \"checksum\": "
                + Long.toUnsignedString(checksum()) + "}");
    }
}
