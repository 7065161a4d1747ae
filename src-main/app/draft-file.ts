// What is in an editor, kept over a restart. Each open page has a draft of its own, and none overwrites another's.
import { join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { TextDraft } from '../../src-shared/api/drafts.ts';
import type { FileFormat } from '../../src-shared/model/formats.ts';
import { dataFolder } from '../storage/paths.ts';
import { StoredFile } from '../storage/stored-json.ts';
import type { AppContext } from './context.ts';

const MOST_SET_ASIDE = 20;

interface DraftCalls<Draft> {
  draft(): Promise<Draft | null>;
  keepDraft(request: Draft & { replaces?: string | null }): Promise<void>;
  unsavedDrafts(): Promise<Draft[]>;
  forgetDraft(request: { text: string }): Promise<void>;
}

const isUnsaved = ({ text, keptText }: TextDraft): boolean => text !== keptText;

export function draftCalls<Draft extends TextDraft>(
  context: AppContext,
  fileName: string,
  format: FileFormat,
  schema: z.ZodType<Draft>,
): DraftCalls<Draft> {
  const withOthers = schema.and(z.object({ others: z.array(schema).default([]) }));
  const file = new StoredFile(join(dataFolder(), fileName), format, withOthers);
  const inTurn = pLimit(1);
  context.onQuit(() => inTurn(() => {}));

  /** The latest first. */
  async function all(): Promise<Draft[]> {
    const stored = await file.read();
    return stored ? [schema.parse(stored), ...stored.others] : [];
  }
  const write = (latest: Draft, others: Draft[]): Promise<void> =>
    file.write({ ...schema.parse(latest), others: others.filter(isUnsaved).slice(0, MOST_SET_ASIDE) });

  return {
    draft: () => inTurn(async () => (await all())[0] ?? null),
    keepDraft: (draft) =>
      inTurn(async () => {
        const kept = await all();
        const { replaces = kept[0]?.text } = draft;
        await write(
          draft,
          kept.filter(({ text }) => text !== replaces && text !== draft.text),
        );
      }),
    unsavedDrafts: () => inTurn(async () => (await all()).filter(isUnsaved)),
    forgetDraft: ({ text }) =>
      inTurn(async () => {
        const [latest, ...others] = (await all()).map((one) =>
          one.text === text ? { ...one, text: one.keptText } : one,
        );
        if (latest) await write(latest, others);
      }),
  };
}
