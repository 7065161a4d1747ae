import { ACCEPT_ACTIVITY } from '../../../src-shared/api/screen-titles.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { NO_PLACE } from '../../automation/earlier-target.ts';
import { targetForRetest } from '../../automation/retest.ts';
import { quoted } from '../../experiment/syntax/wording.ts';
import { ownFolderOf } from '../../results/store/open-record.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { type AcceptRequest, acceptStudy } from '../../studies/accept/accept-study.ts';
import { burnInLength } from '../../studies/accept/spec/notations.ts';
import { specFrom } from '../../studies/accept/spec/read-spec.ts';
import { draftSpecStudy } from '../../studies/accept/write-spec.ts';
import type { AppContext, Service } from '../context.ts';
import { prompterOf } from '../hosts/page-prompter.ts';
import { usableTargetOf } from '../hosts/targets.ts';
import type { Shared } from '../shared.ts';
import { hostEvidence, openedAcceptance } from './acceptance-readings.ts';

const MOST_SPEC_BYTES = 64 * 1024;

function burnInNsOf(text: string): number | undefined {
  const ns = burnInLength.read(text.trim());
  if (ns === undefined && text.trim() !== '')
    throw inputError(`The burn-in needs ${burnInLength.needs}, not ${quoted(text)}.`);
  return ns;
}

export function acceptService(context: AppContext, { records, studies, reader }: Shared): Service<'accept'> {
  const begin = async (request: () => Promise<AcceptRequest>): Promise<string> =>
    (await studies.start(ACCEPT_ACTIVITY, async () => acceptStudy(await request()))).id;
  /** Its file is only written now and then. Once it has ended, the file has its label and verdict too. */
  const live = (id: string): Acceptance | undefined => {
    const acceptance = studies.progress?.acceptance;
    return acceptance?.id === id && acceptance.state === 'running' ? acceptance : undefined;
  };
  return {
    start: ({ target, spec, skipped, burnIn }) =>
      begin(async () => ({
        spec: spec ? { name: spec.name, limits: specFrom(spec.text, spec.name) } : undefined,
        burnInNs: burnInNsOf(burnIn),
        skipped,
        target: await usableTargetOf(target),
      })),
    retest: ({ id }) =>
      begin(async () => {
        const earlier = await records.open(id, ['acceptance']);
        // A file from someone else may name any hosts, proxies and variables.
        ownFolderOf(earlier);
        return { target: await targetForRetest(earlier, NO_PLACE), retests: earlier.acceptance };
      }),
    stop: ({ id }) => studies.stop('acceptance', id),
    async open({ id }) {
      const acceptance = live(id);
      const opened = acceptance
        ? openedAcceptance(acceptance, null, true)
        : await records.reading('acceptance')({ id });
      return { ...opened, activity: studies.activityOf({ id, isCopy: false }) };
    },
    host({ id, host }) {
      const acceptance = live(id);
      return acceptance ? hostEvidence(acceptance, host) : records.reading('acceptedHost')({ id, host });
    },
    checkSpec: (args) => reader.ask('checkSpec', args),
    readSpec(file) {
      const bytes = context.readPicked(file);
      if (bytes.length > MOST_SPEC_BYTES) throw inputError(`${file.name} is too large to be a spec.`);
      return decodeText(bytes);
    },
    draftSpec: ({ target }) =>
      context.during('A spec is being drafted.', async (signal) => {
        const study = draftSpecStudy(await usableTargetOf(target));
        // Loaded only now, because gRPC is slow to start.
        const { conduct } = await import('../../studies/conduct.ts');
        return (await conduct(study, { signal, prompter: prompterOf(context), onEvent() {} })).text;
      }),
  };
}
