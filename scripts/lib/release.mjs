import { build } from './build.mjs';
import { buildPortableAddon } from './portable.mjs';
import { hasPortableAddon, REQUIRED_ARCHITECTURE, removeUnportablePrebuilts } from './prebuilt.mjs';

/** Builds what goes into the npm package and the installers. Fails where no portable addon can be had. */
export async function buildRelease() {
  if (!hasPortableAddon(REQUIRED_ARCHITECTURE)) await buildPortableAddon(REQUIRED_ARCHITECTURE);
  await build({ withAddon: false });
  removeUnportablePrebuilts();
}
