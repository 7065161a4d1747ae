import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { whyNotPortable } from '../../../scripts/lib/addon-symbols.mjs';
import { addonPath, compiler } from '../../../scripts/lib/native.mjs';
import { SELF_CONTAINED_FLAGS } from '../../../scripts/lib/portable.mjs';
import { filesUnder } from '../../../scripts/lib/stamps.mjs';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { attempt } from '../../support/installs.ts';

const ENTRY = 'int napi_register_module_v1(void) { return 0; }';

function link(args: string[], input = ''): string {
  const output = join(scratchFolder(), 'addon.node');
  execFileSync(compiler, ['-shared', '-fPIC', '-Wl,--as-needed', ...args, '-o', output], { input });
  return output;
}

test('the ordinary build fails the check, for its glibc, its C++ library and its exports', async () => {
  const script = join(projectRoot, 'scripts', 'build-portable.mjs');
  const { status, stderr } = await attempt(process.execPath, [script, '--check', addonPath, process.arch]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/is not portable.*libstdc\+\+\.so\.6.*needs GLIBC_2\.34 for .*pthread_.*exports .* _Z/s);
});

test("linked as the portable addon is, the same objects lack only an older glibc's symbols", () => {
  const objects = filesUnder('.cache/objects/addon').filter((path) => path.endsWith('.o'));
  const reasons = whyNotPortable(link([...objects, ...SELF_CONTAINED_FLAGS, '-pthread', '-ldl']), process.arch);
  expect(reasons).toContainEqual(expect.stringContaining('GLIBC_2.34'));
  expect(reasons.filter((reason) => !/^it needs GLIBC_(2\.(29|[3-9]\d)|ABI_\w+) /.test(reason))).toEqual([]);
});

test.each([
  [`int statx(); ${ENTRY} int napi_x(void) { return statx(); }`, [], []],
  [`int gettid(); ${ENTRY} int napi_x(void) { return gettid(); }`, [], ['it needs GLIBC_2.30 for gettid']],
  [`int odd(); ${ENTRY} int napi_x(void) { return odd(); }`, [], ['it uses symbols that no library promises: odd']],
  [ENTRY, ['-Wl,-rpath,/opt/lib'], ['it looks for libraries in /opt/lib']],
  ['', [], ['it lacks napi_register_module_v1']],
])('judges `%s` %j', (source, flags, expected) => {
  expect(whyNotPortable(link(['-x', 'c', '-', ...flags], source), process.arch)).toEqual(expected);
});

test('an addon for another processor fails the check', () => {
  const other = process.arch === 'x64' ? 'arm64' : 'x64';
  expect(whyNotPortable(link(['-x', 'c', '-'], ENTRY), other)).toEqual([expect.stringContaining('it is built for')]);
});
