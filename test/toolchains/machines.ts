/** Ways to run the script `main.mjs` of a folder in Node, with koffi at hand. Each gives all that it printed. */
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../cli/installation.ts";
import { testTools } from "../support/native.ts";

const TIME_LIMIT_MS = 600_000;

function output(file, args, cwd, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" };
  return new Promise((resolve) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      resolve(`${stdout}${stderr}${error ? `\n${file} ended with ${error.signal ?? error.code}` : ""}`);
    });
  });
}

export const onHost = (folder) =>
  output(process.execPath, ["main.mjs"], folder, { NODE_PATH: join(root, "node_modules") });

export function onQemu(folder) {
  const system = join(testTools, "arm64");
  // The system cannot start an AArch64 program by itself, so Node's children start through this script too.
  const node = join(folder, "node");
  const script = 'exec qemu-aarch64 -cpu neoverse-n1 -L "$SYSTEM" "$SYSTEM/usr/bin/node" "$@"';
  writeFileSync(node, `#!/bin/sh\nexport NODE_PATH="$SYSTEM/work/node_modules"\n${script}\n`, { mode: 0o700 });
  writeFileSync(join(folder, "exec-path.cjs"), `process.execPath = ${JSON.stringify(node)};`);
  return output(node, ["--require", "./exec-path.cjs", "main.mjs"], folder, { SYSTEM: system });
}

const INIT = `#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
cd /work && /bin/node main.mjs
/bin/busybox sleep 1
/bin/busybox poweroff -f
`;

/** The options turn off features that the test has no use for, and steps of booting that are slow under emulation. */
const BOOT = `default linux
label linux
kernel /vmlinuz
append initrd=/initrd console=ttyS0,115200 quiet mitigations=off noxsaves clearcpuid=xsavec,fsrm,pku,ospke lpj=1000000 cryptomgr.notests
`;

const BOCHS = `megs: 1024
cpu: model=corei7_icelake_u, ips=200000000, reset_on_triple_fault=0
romimage: file=$SYSTEM/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=$SYSTEM/usr/share/vgabios/vgabios.bin
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
display_library: term
com1: enabled=1, mode=file, dev=serial.txt
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
error: action=ignore
info: action=ignore
`;

/** qemu has no AVX-512. Bochs has, but only as a whole computer, so this boots Linux on an emulated Ice Lake. */
export async function onBochs(folder) {
  const [machine, system] = [`${folder}-machine`, join(testTools, "amd64")];
  const copy = (from, to) => cpSync(from, join(machine, to), { recursive: true, dereference: true });
  function write(path, text) {
    mkdirSync(dirname(join(machine, path)), { recursive: true });
    writeFileSync(join(machine, path), text, { mode: 0o700 });
  }
  write("root/init", INIT);
  mkdirSync(join(machine, "root/proc"));
  copy("/bin/busybox", "root/bin/busybox");
  copy(process.execPath, "root/bin/node");
  for (const library of String(execFileSync("ldd", [process.execPath])).match(/\/\S+/g))
    copy(library, `root${library}`);
  copy(folder, "root/work");
  for (const name of ["koffi", "@koromix"]) copy(join(root, "node_modules", name), `root/node_modules/${name}`);
  write("disc/isolinux.cfg", BOOT);
  copy(join(testTools, "kernel/vmlinuz"), "disc/vmlinuz");
  copy("/usr/lib/ISOLINUX/isolinux.bin", "disc/isolinux.bin");
  copy("/usr/lib/syslinux/modules/bios/ldlinux.c32", "disc/ldlinux.c32");
  write("bochsrc", BOCHS.replaceAll("$SYSTEM", system));
  write("debugger", "continue\nquit\n");
  const script = `set -e
    (cd root && find . | cpio --quiet -o -H newc) >disc/initrd
    xorriso -as mkisofs -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc
    libraries=$SYSTEM/usr/lib/x86_64-linux-gnu
    export LTDL_LIBRARY_PATH=$libraries/bochs/plugins
    exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$SYSTEM/usr/bin/bochs-bin" -q -rc debugger </dev/null`;
  const log = await output("sh", ["-c", script], machine, { TERM: "xterm", SYSTEM: system });
  const serial = join(machine, "serial.txt");
  return existsSync(serial) ? readFileSync(serial, "utf8").replaceAll("\r", "") : log;
}
