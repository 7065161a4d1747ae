import { call } from '../../platform/api.ts';
import { confirmed } from '../../ui/dialog.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { withConsent } from './consent.tsx';

/** With no id, the whole queue. */
export function pause(id?: string): void {
  attempt(() => call('campaigns.pause', { id }));
}

export function resume(id?: string): void {
  attempt(() => withConsent<null>((consent) => call('campaigns.resume', { id, consent })));
}

export function runFailedAgain(id: string): void {
  attempt(() => call('records.resume', { id }));
}

export function cancel(id: string, name: string): void {
  const question = {
    title: `Cancel ${name}?`,
    message: 'A point that is running is stopped and torn down. Finished points are kept, and the rest never run.',
    action: 'Cancel the campaign',
    refusal: 'Keep it',
  };
  attempt(async () => (await confirmed(question)) && call('campaigns.cancel', { id }));
}
