import { parse } from 'node:path';
import pLimit from 'p-limit';
import { draft } from '../../../src-shared/api/experiments.ts';
import { MAX_NAME_LENGTH } from '../../../src-shared/api/limits.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { limits } from '../../experiment/limits.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { tooLarge } from '../../storage/user-file.ts';
import type { AppContext, Service } from '../context.ts';
import { draftCalls } from '../draft-file.ts';
import type { JobThread } from '../worker/job-thread.ts';
import { readLibrary, removeExperiment, saveExperiment } from './experiment-library.ts';

export function experimentsService(context: AppContext, reader: JobThread): Service<'experiments'> {
  // Two pages' saves must not both find the library as they expect it.
  const inTurn = pLimit(1);
  const changed = (): void => context.emit('experiments.libraryChanged', null);
  return {
    ...draftCalls(context, 'draft.json', formats.experimentDraft, draft),
    analyse: (request) => reader.ask('analyse', request),
    edit: (request) => reader.ask('edit', request),
    readFile(file) {
      const bytes = context.readPicked(file);
      if (bytes.length > limits.fileBytes) throw tooLarge(file.name, limits.fileBytes);
      // The editor counts a line's end as one character, and so must the diagnostics.
      const text = decodeText(bytes).replaceAll(/\r\n?/g, '\n');
      if (text.includes('\0')) throw inputError(`${file.name} is a binary file, not text format or JSON.`);
      return { name: parse(file.name).name.slice(0, MAX_NAME_LENGTH), text };
    },
    library: () => readLibrary(reader),
    save: (request) => inTurn(saveExperiment, request).finally(changed),
    remove: ({ name }) => removeExperiment(name).finally(changed),
  };
}
