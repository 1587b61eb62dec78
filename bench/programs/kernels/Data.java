package kernels;

import harness.Dice;

/** The structures that several kernels work on. */
final class Data {
  static final class Box {
    Box child;
    int value;

    Box(int value) {
      this.value = value;
    }
  }

  static final class Slots {
    Box f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15;
  }

  static final class Node {
    Node next;
    int value;

    Node(int value) {
      this.value = value;
    }

    /** The values from 0, in order of allocation. */
    static Node list(int size) {
      Node head = new Node(0);
      Node tail = head;
      for (int i = 1; i < size; i++) tail = tail.next = new Node(i);
      return head;
    }
  }

  static final class Branch {
    Branch left, right, parent;
    int key;
  }

  /** A search tree of the keys from 0, at first balanced. */
  static final class Tree {
    Branch root;

    Tree(int size) {
      root = span(0, size, null);
    }

    private static Branch span(int from, int to, Branch parent) {
      if (from == to) return null;
      Branch branch = new Branch();
      branch.key = (from + to) / 2;
      branch.parent = parent;
      branch.left = span(from, branch.key, branch);
      branch.right = span(branch.key + 1, to, branch);
      return branch;
    }
  }

  static final class Entry {
    Entry next;
    Box value;
    int key;

    static int bucket(Entry[] table, int key) {
      return (key * 0x9e3779b9 >>> 16) & (table.length - 1);
    }
  }

  /** Random keys, a batch at a time. A branch predictor cannot learn 65,536 of them. */
  static final class Keys {
    static final int BATCH = 64;
    static final int MANY = 65536;

    final int[] all;
    private int cursor;

    /** The count is a power of two. */
    Keys(int count, int bound) {
      all = new int[count];
      Dice dice = new Dice();
      for (int i = 0; i < count; i++) all[i] = dice.below(bound);
    }

    /** The index at which the next batch starts. */
    int advance() {
      int first = cursor;
      cursor = (first + BATCH) & (all.length - 1);
      return first;
    }
  }
}
