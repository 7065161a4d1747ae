// What the experiment's and the campaign's editors both ask for.
import { z } from 'zod';
import type { EditValue } from '../model/experiment/diagnostic.ts';
import { MAX_NAME_LENGTH } from './limits.ts';

const editValue: z.ZodType<EditValue, EditValue> = z.lazy(() =>
  z.union([z.string(), z.number(), z.boolean(), z.array(editValue), z.record(z.string(), editValue.nullish())]),
);
const path = z
  .array(z.union([z.string(), z.int()]))
  .min(1)
  .readonly();

export const someText = z.object({ text: z.string() });

/** A text, and a `TextChange` to it. */
export const editRequest = someText.extend({
  edits: z.array(z.object({ path, value: editValue.nullable() })),
  duplicate: path.optional(),
  copies: z.array(z.object({ from: z.string(), without: z.array(path).optional(), paths: z.array(path) })).optional(),
});

/** What is in an editor. */
export const textDraft = z.object({
  name: z.string().max(MAX_NAME_LENGTH),
  text: z.string(),
  /** The text as it was last opened or saved. */
  keptText: z.string(),
});
export type TextDraft = z.infer<typeof textDraft>;

/** The text that this page last kept or read. With it, another page's unsaved draft is set aside and not overwritten. */
export const replaces = z.string().nullable().optional();
