import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 meets the steady garbage of statistics with an ever larger heap. Call this once the modules are
 * loaded: under any other flags than the defaults, V8 refuses Node's code cache, and compiles afresh.
 */
export function keepHeapSmall(): void {
  // Electron may have frozen the flags, and changing one would then abort the process.
  if (process.versions.electron) return;
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=25');
}
