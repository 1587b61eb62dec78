"""`driver_test.py BUILD` tests the driver, and runs each program once. No time is judged."""

import sys
import unittest
from pathlib import Path

from race import Contender, Effort, Failure, race, ratio, spread
from report import Table, ratio_column
from setting import create_setting

BRIEF = Effort(layouts=1, warming_batches=20, turns=1, rounds=1, round_nanoseconds=1)
SETTING = create_setting(Path(sys.argv[1]), [])


def scripted(name: str, warm: str = "[1, 4]", time: str = "[2, 800]",
             digest: str = "[3]") -> Contender:
    script = ("while read request _; do case $request in "
              f"warm) echo '{warm}';; time) echo '{time}';; *) echo '{digest}';; esac; done")
    return Contender(name, lambda _: ["sh", "-c", script])


class RaceTest(unittest.TestCase):
    def test_a_time_is_the_best_round_per_operation(self) -> None:
        times = race([scripted("a"), scripted("b", time="[2, 900, 400]")], ["C"], BRIEF)
        self.assertEqual(times, {"C": {"a": [200], "b": [100]}})

    def test_any_different_result_fails(self) -> None:
        for other in [scripted("b", warm="[0, 4]"), scripted("b", time="[0, 800]"),
                      scripted("b", digest="[0]")]:
            with self.assertRaisesRegex(Failure, "differ"):
                race([scripted("a"), other], ["C"], BRIEF)

    def test_a_contender_with_no_round_in_its_phase_fails(self) -> None:
        with self.assertRaisesRegex(Failure, "stayed in its phase on b"):
            race([scripted("a"), scripted("b", time="[2]")], ["C"], BRIEF)

    def test_a_contender_that_ends_fails(self) -> None:
        with self.assertRaisesRegex(Failure, "b answered"):
            race([Contender("b", lambda _: ["sh", "-c", "read request"])], ["C"], BRIEF)

    def test_statistics_pair_the_layouts(self) -> None:
        self.assertEqual(ratio([2, 30, 4], [1, 10, 4]), 2)
        self.assertEqual(spread([1, 1, 2, 9], [1, 1.5, 1, 1]), 1)

    def test_a_verdict_judges_its_set(self) -> None:
        table = Table("", [ratio_column("x")])
        table.add("a", [1], ["some"])
        table.add("b", [9], ["some"])
        table.add("c", [100])
        table.expect("", "x", "some", least=2)
        table.expect("", "x", "some", least=2, of_each=True)
        table.expect("", "x", most=9)
        table.expect("", "x", "empty", most=9)
        self.assertEqual([(verdict.measured, verdict.is_met) for verdict in table.verdicts],
                         [("3.00", True), ("1.00", False), ("9.65", False)])


class ProgramsTest(unittest.TestCase):
    def agree(self, package: str, *contenders: Contender) -> None:
        classes = [program.java_class for program in SETTING.programs("", package)]
        self.assertGreater(len(classes), 5)
        race([SETTING.weir("Weir", "--hot=8", "--verify", "--heap=32m"), *contenders], classes,
             BRIEF)

    def test_kernels_agree_with_hotspot_while_marking(self) -> None:
        self.agree("kernels", SETTING.jdks[0].contender("marking"),
                   SETTING.weir("marking", "--hot=8", "--heap=32m", "--gc-state=marking"))

    def test_collections_agree_with_hotspot(self) -> None:
        self.agree("collections", SETTING.jdks[0].contender("none"))

    def test_numeric_code_agrees_with_llvm_and_hotspot(self) -> None:
        self.agree("numeric", SETTING.jdks[0].contender("idle"), *(
            SETTING.weir(name, "--heap=16m", "--gc-state=idle", f"--llvm={name}")
            for name in ["lowered", "optimised"]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
