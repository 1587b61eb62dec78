package kernels;

import harness.Dice;
import harness.Workload;

/**
 * Searches a graph of 1,024 vertices breadth first, from each vertex in turn. A vertex has 1 to 6
 * edges, and is one operation.
 *
 * Sets: fresh
 */
public final class GraphSearch extends Workload {
  static final class Vertex {
    Vertex[] neighbours;
    Vertex reachedFrom;
    int search, distance;
  }

  private final Vertex[] vertices, queue;
  private int searches;

  private GraphSearch(int size) {
    vertices = new Vertex[size];
    queue = new Vertex[size];
    for (int i = 0; i < size; i++) vertices[i] = new Vertex();
    Dice dice = new Dice();
    for (int i = 0; i < size; i++) {
      Vertex[] neighbours = vertices[i].neighbours = new Vertex[1 + dice.below(6)];
      neighbours[0] = vertices[(i + 1) % size];
      for (int k = 1; k < neighbours.length; k++) neighbours[k] = vertices[dice.below(size)];
    }
  }

  /** Gives the sum of the distances. */
  static int kernel(Vertex start, Vertex[] queue, int search) {
    start.search = search;
    start.distance = 0;
    queue[0] = start;
    int sum = 0;
    for (int head = 0, tail = 1; head < tail; head++) {
      Vertex vertex = queue[head];
      sum += vertex.distance;
      for (Vertex next : vertex.neighbours) {
        if (next.search == search) continue;
        next.search = search;
        next.distance = vertex.distance + 1;
        next.reachedFrom = vertex;
        queue[tail++] = next;
      }
    }
    return sum;
  }

  public int batch() {
    searches++;
    return kernel(vertices[searches & (vertices.length - 1)], queue, searches);
  }

  public int operations() {
    return vertices.length;
  }

  public static Workload create() {
    return new GraphSearch(1024);
  }

  static int check() {
    GraphSearch small = new GraphSearch(32);
    return 31 * small.batch() + small.batch();
  }
}
