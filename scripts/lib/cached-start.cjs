// The head of a bundle. It runs the code that follows it, each line of which is behind a comment mark, with V8's
// code cache: compiling is most of what a start costs. The cache is a hidden file beside the bundle, and optional.
const { readFileSync, renameSync, rmSync, writeFileSync } = require('node:fs');
const paths = require('node:path');
const { Script } = require('node:vm');

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

// V8 checks only the lengths of a cache and of its source, and trusts the rest.
function checksumOf(bytes) {
  return require('node:crypto').createHash('sha256').update(bytes).digest();
}

function readCache(path) {
  const file = readFileSync(path);
  return checksumOf(file.subarray(32)).equals(file.subarray(0, 32)) ? file.subarray(32) : undefined;
}

function writeCache(path, script) {
  const unfinished = `${path}.${Math.random().toString(36).slice(2)}`;
  try {
    // Nothing is made where it cannot be kept.
    writeFileSync(unfinished, '', { flag: 'wx', mode: 0o644 });
    const bytes = script.createCachedData();
    writeFileSync(unfinished, Buffer.concat([checksumOf(bytes), bytes]));
    renameSync(unfinished, path);
  } finally {
    rmSync(unfinished, { force: true });
  }
}

/** The cache is made as a process with the argument `cachedAfter` ends, when it has compiled all that such a one needs. */
// oxlint-disable-next-line no-unused-vars -- the build appends the call
function start({ id, cachedAfter }) {
  const text = readFileSync(__filename, 'utf8');
  const from = text.indexOf('\n//|');
  const code = text.slice(from).replaceAll('\n//|', '\n');
  const path = paths.join(
    __dirname,
    `.${paths.basename(__filename)}.${id}-${process.arch}-${process.versions.v8}.cache`,
  );
  const cachedData = attempt(() => readCache(path));
  const script = new Script(`(function (require, module, exports, __filename, __dirname) {${code}\n})`, {
    filename: __filename,
    lineOffset: text.slice(0, from).split('\n').length - 1,
    cachedData,
  });
  // Elsewhere the program may be in a signed package, which must not change.
  if (process.platform === 'linux' && process.argv[2] === cachedAfter && (!cachedData || script.cachedDataRejected)) {
    process.on('exit', (status) => status === 0 && attempt(() => writeCache(path, script)));
  }
  script.runInThisContext()(require, module, module.exports, __filename, __dirname);
}
