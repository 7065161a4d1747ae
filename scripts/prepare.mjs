// npm runs this before it packs or publishes, when it installs from git, and after `npm install` in a checkout.
// `npm start` installs with --ignore-scripts, and so does not come here.
import { build } from './lib/build.mjs';
import { addonPath } from './lib/native.mjs';
import { hasPortableAddon, keepPrebuilt } from './lib/prebuilt.mjs';
import { buildRelease } from './lib/release.mjs';
import { main, root, SetupError, say } from './lib/shell.mjs';

await main(async () => {
  if (['pack', 'publish'].includes(process.env.npm_command)) return buildRelease();
  if (process.env.npm_config_global === 'true' && /_cacache[\\/]tmp[\\/]git-clone/.test(root)) {
    throw new SetupError(
      'With -g and a git address, npm would install only a link to a folder that it then deletes. ' +
        'Leave out -g, or run `npm pack` in a clone and install its tarball.',
    );
  }
  await build();
  if (process.platform !== 'linux') {
    say('The addon is not built here, so each host will build its own, and needs a C++ compiler.');
  } else if (!hasPortableAddon(process.arch)) {
    // Only what is in prebuilt/ goes into a package.
    keepPrebuilt(addonPath, process.arch, { portable: false });
    say(
      'The addon built here is not portable. A host with an older system will build its own, and needs a C++ compiler.',
    );
  }
});
