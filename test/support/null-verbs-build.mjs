import { basename, join } from 'node:path';
import { compiler, produce, verbsHeaderFlags } from '../../scripts/lib/native.mjs';
import { cacheDir } from '../../scripts/lib/shell.mjs';
import { whenChanged } from '../../scripts/lib/stamps.mjs';

/** Builds a stand-in for libibverbs if its source has changed, and returns its path. */
export async function standInLibrary(source) {
  const name = basename(source, '.c');
  const library = join(cacheDir, `${name}.so`);
  const inputs = [source, join(import.meta.dirname, 'stand-in-verbs.h')];
  const flags = ['-O2', '-Wall', '-Wextra', '-Wno-unused-parameter', '-shared', '-fPIC', ...(await verbsHeaderFlags())];
  await whenChanged(name, { inputs, outputs: [library], settings: flags.join(' ') }, async () => {
    // The real library supplies the calls that this one leaves out.
    await produce(library, compiler, [...flags, '-x', 'c', source, '-Wl,--no-as-needed', '-l:libibverbs.so.1']);
  });
  return library;
}

export function nullVerbsLibrary() {
  return standInLibrary(join(import.meta.dirname, 'null-verbs.c'));
}
