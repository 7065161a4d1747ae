// The `verbslab` command. Compiling the program is much of what a start costs, and Node 20 keeps no cache of that, so
// the build does. V8 passes over a cache that another version of it has made.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

type Program = (load: NodeJS.Require, file: string, folder: string) => void;

const filename = join(__dirname, 'verbslab-program.cjs');
const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
const program = new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext() as Program;
program(require, filename, __dirname);
