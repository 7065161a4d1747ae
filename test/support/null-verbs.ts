// The benchmark runs on plain Node, so the code is JavaScript.
export { nullVerbsLibrary } from './null-verbs-build.mjs';
