import { join } from 'node:path';
import { z } from 'zod';
import { themeChoice } from '../../src-shared/api/app.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { dataFolder } from '../storage/paths.ts';
import { canRunFollowers } from '../storage/platform.ts';
import { StoredFile } from '../storage/stored-json.ts';
import type { AppContext, Service } from './context.ts';

export function appService(context: AppContext): Service<'app'> {
  // A browser's own storage would be lost whenever `serve` takes another port.
  const settings = new StoredFile(
    join(dataFolder(), 'settings.json'),
    formats.settings,
    z.object({ theme: themeChoice }),
  );
  return {
    theme: async () => (await settings.read())?.theme ?? 'system',
    setTheme: (theme) => settings.write({ theme }),
    canRunFollowers: () => canRunFollowers(),
    activities: () => context.activities(),
    file: ({ fileName, content, encoding }) => ({ fileName, content: Buffer.from(content, encoding) }),
  };
}
