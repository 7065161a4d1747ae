import { type ReactNode, useState } from 'react';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import { checkTexts } from '../../../src-shared/presentation/acceptance/words.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { TargetPicker } from '../../parts/hosts/target-picker.tsx';
import { StandingBadge, targetName } from '../../parts/runs/badges.tsx';
import { call, download, pickFile } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { keptStore } from '../../state/kept.ts';
import { hrefTo, navigate } from '../../state/router.ts';
import { chooseTarget, useClusterTarget } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { confirmed } from '../../ui/dialog.tsx';
import { Checkbox, TextArea, TextField } from '../../ui/fields.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { attempt } from '../../ui/toasts.tsx';

const MOST_PAST = 5;
const USUAL_NAME = 'spec.textpb';
const PLACEHOLDER = [
  'adapters_per_host: 8',
  'model: "ConnectX-7"',
  'firmware: ">=28.39.1002"',
  'link_rate: 400G',
  'pcie: "Gen5 x16"',
  'line_rate_share: 90%',
  'latency: 4us',
].join('\n');

/** `specName` is null unless the text is a file's, unchanged. */
const useForm = keptStore('accept', {
  specName: null as string | null,
  specText: '',
  skipped: [] as AcceptanceCheck[],
  burnIn: '',
});

async function replaceSpec(specName: string | null, specText: string): Promise<void> {
  const { specName: name, specText: text } = useForm.getState();
  const question = {
    title: 'Replace the spec?',
    message: 'The text that is there now will be lost.',
    action: 'Replace',
  };
  if (name !== null || text.trim() === '' || (await confirmed(question))) useForm.setState({ specName, specText });
}

async function openSpec(): Promise<void> {
  const file = await pickFile({ title: 'Open a spec', extensions: ['textpb', 'txtpb', 'json', 'txt'] });
  if (file) await replaceSpec(file.name, await call('accept.readSpec', file));
}

function Mistakes({ text }: { text: string }): ReactNode {
  const mistakes = useQuery('accept.checkSpec', { text }).value ?? [];
  return (
    mistakes.length > 0 && (
      <Notice tone="bad">
        {mistakes.map(({ line, message }, index) => (
          <p key={index}>
            <strong>Line {line}: </strong>
            {message}
          </p>
        ))}
      </Notice>
    )
  );
}

function SpecPanel(): ReactNode {
  const { specName, specText } = useForm();
  const target = useClusterTarget();
  const isEmpty = specText.trim() === '';
  const [isDrafting, setDrafting] = useState(false);
  async function draft(): Promise<void> {
    setDrafting(true);
    await replaceSpec(null, await call('accept.draftSpec', { target }).finally(() => setDrafting(false)));
  }
  const save = () => download('app.file', { fileName: specName ?? USUAL_NAME, content: specText, encoding: 'utf8' });
  const actions = (
    <>
      <Button
        icon="hosts"
        title="Write down what the hosts have now"
        disabled={isDrafting}
        onClick={() => attempt(draft)}
      >
        {isDrafting ? 'Asking the hosts…' : 'Draft from the hosts'}
      </Button>
      <Button icon="open" label="Open a spec" onClick={() => attempt(openSpec)} />
      <Button icon="save" label="Save the spec" disabled={isEmpty} onClick={() => attempt(save)} />
    </>
  );
  return (
    <Panel title="Spec" detail={<span className="truncate">{isEmpty ? 'optional' : specName}</span>} actions={actions}>
      <TextArea
        label="The spec's text"
        hideLabel
        className="mono"
        rows={18}
        wrap="off"
        placeholder={PLACEHOLDER}
        hint={`${isEmpty ? 'With no spec' : 'Where it is silent'}, hosts are held to the majority and to their own ceilings.`}
        value={specText}
        onChange={(text) => useForm.setState({ specName: null, specText: text })}
      />
      {!isEmpty && <Mistakes text={specText} />}
    </Panel>
  );
}

function Starter(): ReactNode {
  const { specName, specText, skipped, burnIn } = useForm();
  const target = useClusterTarget();
  const choose = (check: AcceptanceCheck, isMade: boolean): void =>
    useForm.setState({ skipped: isMade ? skipped.filter((one) => one !== check) : [...skipped, check] });
  const isBurnInSkipped = skipped.includes('burn-in');
  const start = async (): Promise<void> => {
    const spec = specText.trim() === '' ? null : { name: specName ?? USUAL_NAME, text: specText };
    const id = await call('accept.start', { target, spec, skipped, burnIn: isBurnInSkipped ? '' : burnIn });
    navigate('accept', { path: [id] });
  };
  return (
    <Panel title="New acceptance">
      <TargetPicker value={target} onChange={chooseTarget} automatic="Automatic: compute rails" />
      <fieldset className="accept-checks">
        <legend className="caption">Checks</legend>
        {acceptanceChecks.map((check) => (
          <div key={check}>
            <Checkbox
              label={checkTexts[check].title}
              checked={!skipped.includes(check)}
              onChange={(isMade) => choose(check, isMade)}
            />
            <span className="muted">{checkTexts[check].covers}</span>
          </div>
        ))}
      </fieldset>
      <TextField
        label="Length of the burn-in"
        placeholder="Such as 8h"
        hint="If this is empty, there is a burn-in only if the spec asks for one."
        disabled={isBurnInSkipped}
        value={burnIn}
        onChange={(text) => useForm.setState({ burnIn: text })}
      />
      <Button variant="primary" icon="play" onClick={() => attempt(start)}>
        Start the acceptance
      </Button>
    </Panel>
  );
}

function Past(): ReactNode {
  const past = useQuery('records.list').value?.records.filter(({ kind }) => kind === 'acceptance') ?? [];
  return (
    past.length > 0 && (
      <Panel title="Latest acceptances" flush>
        {past.slice(0, MOST_PAST).map(({ id, name, target, startedAt, standing }) => (
          <a key={id} className="accept-link row" href={hrefTo('accept', { path: [id] })}>
            <span className="grow truncate">
              <strong>{name}</strong> of {targetName(target)}
            </span>
            <StandingBadge standing={standing} />
            <span className="muted">{startedAt && localTime(startedAt).slice(0, -3)}</span>
          </a>
        ))}
      </Panel>
    )
  );
}

export function SetUpPage(): ReactNode {
  return (
    <Screen
      title="Accept"
      detail={
        <span className="muted truncate">Test a delivery, and get a sheet to sign or to send to the vendor.</span>
      }
    >
      <div className="accept-set-up">
        <Starter />
        <div className="stack">
          <Past />
          <SpecPanel />
        </div>
      </div>
    </Screen>
  );
}
