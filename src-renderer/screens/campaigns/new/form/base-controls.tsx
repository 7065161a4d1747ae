import type { ReactNode } from 'react';
import type { LibraryEntry } from '../../../../../src-shared/api/experiments.ts';
import type { TextChange } from '../../../../../src-shared/model/experiment/diagnostic.ts';
import type { Campaign } from '../../../../../src-shared/wire/generated/messages.ts';
import { words } from '../../../../parts/experiment/notations.ts';
import { type Alternative, Input, Picker } from '../../../../parts/form/controls.tsx';
import { useProblem } from '../../../../parts/form/values.ts';
import { useQuery } from '../../../../platform/hooks.ts';

const [IN_TEXT, A_FILE] = ['in the text', 'a file'];

/** A campaign that holds nothing but this config. */
export function asBase(config: string): string {
  if (config.trimStart().startsWith('{')) return `{ "base": ${config.trim()} }\n`;
  return `base {\n${config.trim().replaceAll(/^(?=.)/gm, '  ')}\n}\n`;
}

/** The campaign gets a copy, so that it can be saved and run elsewhere, and later changes do not reach it. */
const copyOf = ({ text }: LibraryEntry): TextChange => ({
  edits: [],
  copies: [{ from: asBase(text), paths: [['base']] }],
});
const named = (value: string): TextChange => ({ edits: [{ path: ['base_file'], value }] });
/** With its time, so that choosing an entry that was saved again does not bring back the older copy. */
const choiceOf = ({ name, savedAtMs }: LibraryEntry): string => `saved ${savedAtMs} ${name}`;

export function BaseControls({ campaign: { base, baseFile } }: { campaign: Campaign }): ReactNode {
  const { saved = [], examples = [] } = useQuery('experiments.library').value ?? {};
  const example = examples.find(({ path }) => path === baseFile);
  const [inText, inFile] = [useProblem(['base'], true), useProblem(['base_file'])];
  const toCopy = base ? undefined : (example ?? examples[0]);
  const copied = base && saved.find(({ values }) => JSON.stringify(values) === JSON.stringify(base));
  const alternatives: Alternative[] = [
    ...saved.map((entry) => ({ value: choiceOf(entry), label: `Saved: ${entry.name}`, ...copyOf(entry) })),
    ...examples.map(({ name, path = '' }) => ({ value: path, label: name, ...named(path) })),
    { value: A_FILE, label: 'A file', ...named('') },
    { value: IN_TEXT, label: 'Written in the text', ...(toCopy ? copyOf(toCopy) : { edits: [] }) },
  ];
  const written = copied ? choiceOf(copied) : IN_TEXT;
  const actual = base ? written : baseFile === undefined ? '' : (example?.path ?? A_FILE);
  return (
    <>
      <Picker
        path={['base']}
        label="Base experiment"
        {...{ actual, alternatives }}
        problem={actual === A_FILE ? undefined : (inText ?? inFile)}
      />
      {actual === A_FILE && <Input at="base_file" label="Its path" as={words} unset="From the text's folder" wide />}
    </>
  );
}
