"""Fails if a kernel of the engine has lost its vector code. It reads a built program and times nothing.

    python benchmarks/speed/vectorised.py target/release/elsewise

Each kernel dispatches to copies of itself for AVX2 and AVX-512. A loop that stops vectorising, or that stops
being inlined into those copies, changes no result and runs many times slower. Needs objdump and x86-64.
"""

import platform
import re
import subprocess
import sys

ENGINE = "elsewise::learner::neural::engine"
# Each kernel, and an instruction that its copies must apply to whole registers.
KERNELS = {
    "matmul::write_affine": "vfmadd",
    "matmul::add_transposed": "vfmadd",
    "matmul::outer::add_outer": "vfmadd",
    "function::apply_gelu": "vdivps",
    "function::apply_softplus": "vdivps",
    "function::apply_sigmoid": "vdivps",
    "function::apply_sine": "vmulps",
    "function::apply_root": "vsqrtps",
    "optimiser::Adam::step": "vsqrtps",
    "workspace::Workspace::run": "vsqrtps",
    "workspace::Workspace::backward": "vfmadd",
}
REGISTERS = {"V3": "%ymm", "V4": "%zmm"}
# A call to anything but a failure or another kernel is arithmetic that was left outside the copy.
MAY_BE_CALLED = re.compile("|".join(["panic", "_fail", "powi", "apply_abs", *KERNELS]))


def objdump(program: str, *options: str) -> str:
    return subprocess.check_output(["objdump", "--demangle", *options, program], text=True)


class Program:
    """The functions of a program, by their addresses."""

    def __init__(self, path: str) -> None:
        found = re.findall(r"^(\w+) .* F \.text\s+(\w+)\s+(?:\.hidden )?(.+)$", objdump(path, "--syms"), re.M)
        self.path = path
        self.functions = {int(start, 16): (int(size, 16), name) for start, size, name in found}
        slots = re.findall(r"^(\w+) R_X86_64_RELATIVE\s+\*ABS\*\+(\w+)", objdump(path, "-R"), re.M)
        self.slots = {int(slot, 16): int(target, 16) for slot, target in slots}

    def code(self, start: int) -> str:
        stop = start + self.functions[start][0]
        return objdump(
            self.path, "-d", "--no-show-raw-insn", f"--start-address={start}", f"--stop-address={stop}"
        )

    def callees(self, start: int) -> dict[int, str]:
        """Those that are called directly, or through the table of addresses."""
        targets = (int(target, 16) for target in re.findall(r"\s([0-9a-f]+) <", self.code(start)))
        resolved = {self.slots.get(target, target) for target in targets} - {start}
        return {target: self.functions[target][1] for target in resolved if target in self.functions}


def fault(program: Program, kernel: str, instruction: str) -> str | None:
    starts = [start for start, (_, name) in program.functions.items() if f"{ENGINE}::{kernel}" in name]
    callees = {callee: name for start in starts for callee, name in program.callees(start).items()}
    for level, register in REGISTERS.items():
        copies = [copy for copy, name in callees.items() if re.search(rf"{level}.*vectorize", name)]
        if not copies:
            return f"has no copy for {register}: was it renamed or inlined, or the program stripped?"
        for copy in copies:
            if not re.search(rf"\s{instruction}\w*\s.*{register}", program.code(copy)):
                return f"has no {instruction} on {register}"
            if strays := [name for name in program.callees(copy).values() if not MAY_BE_CALLED.search(name)]:
                return f"calls {strays[0]}, which should be inlined"
    return None


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        print("not checked: only x86-64 code on Linux can be read")
        return
    program = Program(sys.argv[1])
    faults = [
        f"{name} {found}" for name, wanted in KERNELS.items() if (found := fault(program, name, wanted))
    ]
    if faults:
        sys.exit("\n".join(faults))
    print(f"all {len(KERNELS)} kernels have their vector code")


if __name__ == "__main__":
    main()
