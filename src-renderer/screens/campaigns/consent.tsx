import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { ConsentRequest, Step } from '../../../src-shared/api/campaigns.ts';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { targetName } from '../../parts/runs/badges.tsx';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Badge, Notice } from '../../ui/notice.tsx';

const useAsked = create<{ asked: { request: ConsentRequest; answer: (yes: boolean) => void } | null }>(() => ({
  asked: null,
}));

/** Makes a call, and again with consent if main asks for it. Undefined if the user declines. */
export async function withConsent<Done extends string | null>(
  send: (consent?: string) => Promise<Done | ConsentRequest>,
): Promise<Done | undefined> {
  let reply = await send();
  while (reply !== null && typeof reply === 'object') {
    const request = reply;
    const agreed = await new Promise<boolean>((answer) => useAsked.setState({ asked: { request, answer } }));
    useAsked.setState({ asked: null });
    if (!agreed) return undefined;
    reply = await send(request.digest);
  }
  return reply;
}

export function Steps({ steps }: { steps: readonly Step[] }): ReactNode {
  return [...groupBy(steps, ({ place }) => place)].map(([place, own]) => (
    <section key={place} className="campaign-steps">
      <h3>{place}</h3>
      <ul>
        {own.map(({ field, text, sudo, notes }, index) => (
          <li key={index}>
            <span className="mono muted">{field}</span>
            <span>
              {sudo && (
                <Badge tone="bad" icon="warning">
                  sudo
                </Badge>
              )}{' '}
              <code>{text}</code>
            </span>
            <span className="muted">{notes.join(', ')}</span>
          </li>
        ))}
      </ul>
    </section>
  ));
}

export function ConsentDialog(): ReactNode {
  const asked = useAsked((state) => state.asked);
  if (!asked) return null;
  const { request, answer } = asked;
  const asRoot = request.steps.filter(({ sudo }) => sudo).length;
  const actions = (
    <>
      <Button onClick={() => answer(false)}>Cancel</Button>
      <Button variant="primary" onClick={() => answer(true)}>
        Allow and queue
      </Button>
    </>
  );
  return (
    <Dialog title={`Allow the commands of “${request.name}”?`} onClose={() => answer(false)} actions={actions} wide>
      <p>
        They run under your login on <strong>{targetName(request.target)}</strong>, and can do whatever you can. Allow
        them only if you trust the file.
      </p>
      {asRoot > 0 && <Notice tone="warning">{counted(asRoot, 'command')} will run as root, through sudo.</Notice>}
      <Steps steps={request.steps} />
    </Dialog>
  );
}
