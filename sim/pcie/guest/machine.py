"""Boots Debian's kernel under QEMU, with an IOMMU, our cards, and the host's files read-only."""

import os
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from harness.verilog import BUILD, run_tool

HERE = Path(__file__).parent
DEBIAN = BUILD / "pcie/debian"  # unpacked by rules.mk
MODULES = ["virtio_pci", "9pnet_virtio", "9p", "vfio_iommu_type1", "vfio-pci"]
IOMMU_ROOT_REGISTER = 0xFED90020


def build_model(design, folder):
    run_tool(
        *("verilator", "--cc", "--exe", "--build", "-Mdir", folder, "-o", "endpoint.so"),
        *("--top-module", design.top, "--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint"),
        *("--output-split", "0", "-CFLAGS", "-fPIC -fvisibility=hidden"),
        *("-MAKEFLAGS", "OBJCACHE=ccache OPT_FAST=-O1 OPT_GLOBAL=-O1 CXX=g++ LINK=g++ AR=ar"),
        *("-LDFLAGS", "-shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"),
        *design.sources,
        HERE / "endpoint.cpp",
    )
    return folder / "endpoint.so"


def _with_dependencies(names, ordered):
    for name in names:
        (module,) = DEBIAN.glob(f"**/kernel/**/{name.replace('_', '[-_]')}.ko")
        if module not in ordered:
            needs = module.read_bytes().split(b"\0depends=")[1].split(b"\0")[0].decode()
            _with_dependencies(filter(None, needs.split(",")), ordered)
            ordered.append(module)
    return ordered


def _initramfs(folder, command):
    root = folder / "initramfs"
    (root / "host").mkdir(parents=True)
    modules = _with_dependencies(MODULES, [])
    for file in [*modules, next(DEBIAN.glob("**/bin/busybox"))]:
        shutil.copy(file, root)
    (root / "init").write_text(
        f"""#!/busybox sh
for module in {" ".join(module.name for module in modules)}; do /busybox insmod /$module; done
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144,cache=loose,ro host /host
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sysfs /host/sys
/busybox mount -t devtmpfs dev /host/dev
/busybox mount -t devtmpfs dev /dev
export IOMMU_ROOT=$(/busybox devmem {IOMMU_ROOT_REGISTER:#x})
/busybox chroot /host {shlex.join(map(str, command))}
/busybox poweroff -f
"""
    )
    (root / "init").chmod(0o755)
    with open(folder / "initramfs.cpio", "wb") as archive:
        names = "\n".join(entry.name for entry in root.iterdir()).encode()
        pack = [root / "busybox", "cpio", "-o", "-H", "newc"]
        subprocess.run(pack, input=names, stdout=archive, cwd=root, check=True)
    return folder / "initramfs.cpio"


def run(folder, cards, script, environment):
    """The console's output, after the guest has run a Python script as root and powered off."""
    assert shutil.which("qemu-system-x86_64"), "needs QEMU (Debian: qemu-system-x86)"
    assert DEBIAN.exists(), "needs the guest's kernel: run `make test-pcie`"
    settings = {"PYTHONPATH": os.environ["PYTHONPATH"], **environment}
    python = ["/usr/bin/env", *(f"{k}={v}" for k, v in settings.items()), sys.executable, "-u"]
    command = [
        *(
            "qemu-system-x86_64",
            "-nodefaults",
            "-display",
            "none",
            "-serial",
            "stdio",
            "-no-reboot",
        ),
        *("-machine", "q35,accel=tcg,memory-backend=memory", "-cpu", "Nehalem"),
        *("-icount", "shift=0,sleep=off"),  # the guest's time is its count of instructions
        *("-object", "memory-backend-memfd,id=memory,size=512M,share=on", "-m", "512M"),
        *("-device", "intel-iommu,intremap=on"),
        *("-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"),
        *("-kernel", next(DEBIAN.glob("**/vmlinuz-*"))),
        *("-initrd", _initramfs(folder, [*python, script])),
        "-append",
        "console=ttyS0 quiet panic=-1 intel_iommu=on iomem=relaxed "
        "mitigations=off cryptomgr.notests",
    ]
    for card in cards:
        command += ["-device", f"x-pci-proxy-dev,addr={card.slot:x},fd={card.qemu_end.fileno()}"]
        threading.Thread(target=card.serve, daemon=True).start()
    try:
        return subprocess.run(
            command,
            pass_fds=[card.qemu_end.fileno() for card in cards],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
            timeout=800,
            check=True,
        ).stdout
    finally:
        for card in cards:
            card.qemu_end.close()
