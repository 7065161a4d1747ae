import { join } from 'node:path';
import { compiler, produce, verbsHeaderFlags } from '../../scripts/lib/native.mjs';
import { cacheDir } from '../../scripts/lib/shell.mjs';
import { whenChanged } from '../../scripts/lib/stamps.mjs';

/** Builds the null verbs library if its source has changed, and returns its path. */
export async function nullVerbsLibrary() {
  const source = join(import.meta.dirname, 'null-verbs.c');
  const library = join(cacheDir, 'null-verbs.so');
  const flags = ['-O2', '-Wall', '-Wextra', '-Wno-unused-parameter', '-shared', '-fPIC', ...(await verbsHeaderFlags())];
  await whenChanged('null-verbs', { inputs: [source], outputs: [library], settings: flags.join(' ') }, async () => {
    // The real library supplies the calls that this one leaves out.
    await produce(library, compiler, [...flags, '-x', 'c', source, '-Wl,--no-as-needed', '-l:libibverbs.so.1']);
  });
  return library;
}
