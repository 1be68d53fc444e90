# Wraps one faulty kernel in every kind of container, in the current folder.
set -eu
cat > kernel.cl <<'END'
__attribute__((noinline, overloadable)) int twice(global int *from)
{
    return from[0] * 2;
}
kernel void copy(global int *to, global int *from, int count)
{
    to[count] = twice(from);
}
END
for target in gfx900 gfx1100; do
    clang -x cl -target amdgcn-amd-amdhsa -nogpulib -mcpu=$target -O1 -g -S kernel.cl -o $target.txt
    sed -i '0,/s_waitcnt vmcnt(0)$/s//s_nop 0/' $target.txt
    llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=$target -dwarf-version=5 -filetype=obj $target.txt -o $target.o
    ld.lld -shared $target.o -o $target.hsaco
done
llvm-strip gfx900.hsaco -o stripped.hsaco

bundle() {
    clang-offload-bundler --type=o --bundle-align=4096 --input=/dev/null --input=gfx900.hsaco --input=gfx1100.hsaco \
        --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900,hipv4-amdgcn-amd-amdhsa--gfx1100 "$@"
}
bundle --output=plain.hipfb
bundle --output=zstd.hipfb --compress
python3 - <<'END'
import struct, zlib
plain = open("plain.hipfb", "rb").read()
packed = zlib.compress(plain)
open("zlib.hipfb", "wb").write(b"CCOB" + struct.pack("<HHIIQ", 2, 0, 24 + len(packed), len(plain), 0) + packed)
END
printf '.section .hip_fatbin,"a"\n.p2align 12\n.incbin "%s"\n' plain.hipfb zstd.hipfb |
    llvm-mc -triple=x86_64-linux-gnu -filetype=obj -o host.o
ld.lld -shared host.o -o libhost.so
llvm-ar rc libhost.a host.o
