import { missingPackages } from '../../scripts/lib/system-packages.mjs';

/** For `describe.skipIf`: whether tests must be skipped for a reason, which is printed. In CI it is a failure. */
export function skipBecause(reason: string | false | undefined): boolean {
  if (!reason) return false;
  if (process.env.CI === 'true') throw new Error(reason);
  console.warn(`Skipped: ${reason}`);
  return true;
}

/** For `describe.skipIf`: whether any of these Debian packages is missing. */
export function lacks(...packages: string[]): boolean {
  const missing = missingPackages(packages).join(' ');
  return skipBecause(missing !== '' && `these tests need: sudo apt-get install ${missing}`);
}
