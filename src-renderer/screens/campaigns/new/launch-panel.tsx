import { type ReactNode, useState } from 'react';
import type { Proposal } from '../../../../src-shared/api/campaigns.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import type { Lane } from '../../../../src-shared/model/campaigns/queue.ts';
import { time as timeNotation } from '../../../parts/experiment/notations.ts';
import { DevicePicker, TargetPicker } from '../../../parts/hosts/target-picker.tsx';
import { call } from '../../../platform/api.ts';
import { navigate } from '../../../state/router.ts';
import { chooseTarget } from '../../../state/set-up-store.ts';
import { Button } from '../../../ui/button.tsx';
import { Checkbox, type Option, Segmented, TextField } from '../../../ui/fields.tsx';
import { ProblemList } from '../../../ui/notice.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { withConsent } from '../consent.tsx';
import { campaignDraft, useLaunch } from './store.ts';
import type { Preview } from './use-preview.ts';

const laneOptions: Option<Lane>[] = [
  { value: 'normal', label: 'Normal lane' },
  { value: 'priority', label: 'Priority lane' },
];

const set = useLaunch.setState;

function ownHostsOf(preview?: Preview): string {
  const { hosts = [], hostSupply } = preview?.overview ?? {};
  const names = hosts.map(({ name }) => name);
  return hostSupply ? `from ${hostSupply.acquire.args[0]}` : listSome(names, 3);
}

export function LaunchPanel({ proposal, preview }: { proposal: Proposal; preview?: Preview }): ReactNode {
  const { onOwnHosts, time, tags, lane } = useLaunch();
  const [isAdding, setIsAdding] = useState(false);
  const ownHosts = ownHostsOf(preview);
  const timeError = time.trim() !== '' && !proposal.timeNs ? timeNotation.advice : undefined;
  // A click that leaves a field of the form must not be lost while the preview catches up. Main checks it all again.
  const isSound = Boolean(preview?.overview) && preview?.problems.length === 0 && !timeError;
  async function add(): Promise<void> {
    const draft = await campaignDraft.finished();
    if (!draft) return;
    setIsAdding(true);
    const request = { ...proposal, text: draft.text, lane, tags: tags.split(',').flatMap((tag) => tag.trim() || []) };
    const id = await withConsent<string>((consent) => call('campaigns.add', { ...request, consent })).finally(() =>
      setIsAdding(false),
    );
    if (!id) return;
    // The campaign keeps its text.
    campaignDraft.change({ keptText: draft.text });
    navigate('campaigns', { path: [id] });
  }
  const picking = { value: proposal.target, onChange: chooseTarget };
  return (
    <section className="panel campaign-launch" aria-label="Where and when">
      {ownHosts && (
        <Checkbox
          label={`Use the file's own hosts: ${ownHosts}`}
          checked={onOwnHosts}
          onChange={(checked) => set({ onOwnHosts: checked })}
        />
      )}
      <div className="campaign-fields">
        {ownHosts && onOwnHosts ? <DevicePicker {...picking} automatic="Automatic" /> : <TargetPicker {...picking} />}
        <TextField
          label="Measured time"
          placeholder="As in the file"
          error={timeError}
          value={time}
          onChange={(next) => set({ time: next })}
        />
        <TextField
          label="Tags"
          placeholder="Separated by commas"
          value={tags}
          onChange={(next) => set({ tags: next })}
        />
      </div>
      <ProblemList problems={preview?.problems ?? []} />
      <div className="row">
        <Segmented label="Lane" options={laneOptions} value={lane} onChange={(next) => set({ lane: next })} />
        <span className="grow" />
        <Button variant="primary" icon="play" large disabled={!isSound || isAdding} onClick={() => attempt(add)}>
          Add to the queue
        </Button>
      </div>
    </section>
  );
}
