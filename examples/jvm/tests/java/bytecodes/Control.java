package bytecodes;

import harness.Log;

public final class Control {
  enum Colour { RED, GREEN, BLUE }

  static int counter;
  static long wideCounter;
  int field;
  long wideField;

  static int dense(int key) {
    int result = 0;
    switch (key) {
      case -2: result += 1; // Falls through.
      case -1: result += 2; break;
      case 0:
      case 1: return 10;
      case 3: result += 4; // Falls through.
      default: result += 8; break;
      case 4: result = 16;
    }
    return result;
  }

  static int sparse(int key) {
    switch (key) {
      case Integer.MIN_VALUE: return 1;
      case -129: return 2;
      case 0: return 3;
      case 0xffff: return 4;
      case Integer.MAX_VALUE: return 5;
      default: return 6;
    }
  }

  static int atTheEnds(int key) {
    switch (key) {
      default:
    }
    switch (key) {
      case Integer.MIN_VALUE: return 1;
      case Integer.MIN_VALUE + 1: return 2;
      case Integer.MIN_VALUE + 2: return 3;
      default:
    }
    return switch (key) {
      case Integer.MAX_VALUE - 2 -> 4;
      case Integer.MAX_VALUE - 1 -> 5;
      case Integer.MAX_VALUE -> 6;
      default -> 7;
    };
  }

  // "Aa" and "BB" have one hash code.
  static int byName(String name, Colour colour) {
    int base = switch (name) { case "Aa" -> 10; case "BB" -> 20; default -> 30; };
    return base + switch (colour) { case RED -> 1; case GREEN -> 2; case BLUE -> 3; };
  }

  // The loop runs with values on the operand stack.
  static double loopInExpression(long n) {
    return 0.5 * (n + switch ((int) n & 1) {
      case 0 -> {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += i;
        yield sum;
      }
      default -> -1;
    });
  }

  // Each loop is long enough to be taken over in mid-run, with locals of every type.
  static double longLoops(int n) {
    long sum = 0;
    float scale = 1;
    int[] last = null;
    outer:
    for (int i = 0; i < 4; i++) {
      {
        double dead = i;
        sum += (long) dead;
      }
      for (int j = 0; ; j++) {
        if (j == n) continue outer;
        if (i == 3 && j == 5) break outer;
        if (j % 512 == 0) last = new int[] {j};
        sum += last[0] ^ j;
        scale += 0.25f;
      }
    }
    Object reused = last;
    do sum += n; while (--n > 0);
    return sum + scale + ((int[]) reused)[0];
  }

  static int loopAtTheStart(int n, int sum) {
    while (n > 0) sum += n--;
    return sum;
  }

  // Every form of dup and pop.
  long shuffles(int[] ints, long[] longs, int i) {
    int a = field++ + ints[i]++ + (ints[i] += 5) + (field = counter = i);
    long b = wideField++ + longs[i]++ + (longs[i] <<= 3) + (wideField = wideCounter = a);
    dense(a);
    loopInExpression(1);
    return a + b + ints[i] + longs[i] + field + wideField + wideCounter++ + counter--;
  }

  static double many(byte a, long b, float c, Object d, double e, int f, char g, float h, double i,
      long j, short k, double l, float m, Object n, boolean o, double p, double q, double r,
      long s, int t) {
    return a + 2 * b + 3 * c + d.hashCode() + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j
        + 11 * k + 12 * l + 13 * m + 14 * n.hashCode() + (o ? 15 : 0) + 16 * p + 17 * q + 18 * r
        + 19 * s + 20 * t;
  }

  // The last locals need the `wide` prefix.
  static double wideLocals(long n) {
    long v0=n, v1=v0+n, v2=v1+n, v3=v2+n, v4=v3+n, v5=v4+n, v6=v5+n, v7=v6+n, v8=v7+n, v9=v8+n,
        v10=v9+n, v11=v10+n, v12=v11+n, v13=v12+n, v14=v13+n, v15=v14+n, v16=v15+n, v17=v16+n,
        v18=v17+n, v19=v18+n, v20=v19+n, v21=v20+n, v22=v21+n, v23=v22+n, v24=v23+n, v25=v24+n,
        v26=v25+n, v27=v26+n, v28=v27+n, v29=v28+n, v30=v29+n, v31=v30+n, v32=v31+n, v33=v32+n,
        v34=v33+n, v35=v34+n, v36=v35+n, v37=v36+n, v38=v37+n, v39=v38+n, v40=v39+n, v41=v40+n,
        v42=v41+n, v43=v42+n, v44=v43+n, v45=v44+n, v46=v45+n, v47=v46+n, v48=v47+n, v49=v48+n,
        v50=v49+n, v51=v50+n, v52=v51+n, v53=v52+n, v54=v53+n, v55=v54+n, v56=v55+n, v57=v56+n,
        v58=v57+n, v59=v58+n, v60=v59+n, v61=v60+n, v62=v61+n, v63=v62+n, v64=v63+n, v65=v64+n,
        v66=v65+n, v67=v66+n, v68=v67+n, v69=v68+n, v70=v69+n, v71=v70+n, v72=v71+n, v73=v72+n,
        v74=v73+n, v75=v74+n, v76=v75+n, v77=v76+n, v78=v77+n, v79=v78+n, v80=v79+n, v81=v80+n,
        v82=v81+n, v83=v82+n, v84=v83+n, v85=v84+n, v86=v85+n, v87=v86+n, v88=v87+n, v89=v88+n,
        v90=v89+n, v91=v90+n, v92=v91+n, v93=v92+n, v94=v93+n, v95=v94+n, v96=v95+n, v97=v96+n,
        v98=v97+n, v99=v98+n, v100=v99+n, v101=v100+n, v102=v101+n, v103=v102+n, v104=v103+n,
        v105=v104+n, v106=v105+n, v107=v106+n, v108=v107+n, v109=v108+n, v110=v109+n, v111=v110+n,
        v112=v111+n, v113=v112+n, v114=v113+n, v115=v114+n, v116=v115+n, v117=v116+n, v118=v117+n,
        v119=v118+n, v120=v119+n, v121=v120+n, v122=v121+n, v123=v122+n, v124=v123+n, v125=v124+n,
        v126=v125+n, v127=v126+n, v128=v127+n, v129=v128+n;
    int i = 1;
    float f = 2;
    double d = 3;
    Object o = "four";
    i += 1000;
    return v129 + v3 + i + f + d + o.hashCode();
  }

  static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  public static Log run() {
    Log log = new Log();
    for (int key = -4; key < 7; key++) log.line("dense", dense(key));
    for (int key : Integers.INTS) log.line("sparse", sparse(key));
    for (int step = -4; step < 4; step++) log.line("ends", atTheEnds(Integer.MIN_VALUE + step));
    for (String name : new String[] {"Aa", "BB", "C#", ""}) {
      for (Colour colour : Colour.values()) log.line(name + colour, byName(name, colour));
    }
    log.line("loop in expression", loopInExpression(6000) + loopInExpression(20));
    log.line("long loops", longLoops(2000));
    log.line("loop at the start", loopAtTheStart(6000, 3));
    Control control = new Control();
    for (int i = 0; i < 8; i++) {
      log.mix(control.shuffles(new int[] {1, 2}, new long[] {3, 4}, i & 1));
      log.mix(many((byte) -i, 2, 3, "d", 5, 6, '\uffff', 8, 9, 10, (short) -11, 12, 13, "n", true,
          16, 17, 18, 19, i));
      log.mix(wideLocals(i));
    }
    log.mixed("shuffles, parameters and locals");
    log.line("fibonacci", fibonacci(19));
    return log;
  }
}
