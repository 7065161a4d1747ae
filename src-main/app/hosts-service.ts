import { savedHostLists } from '../hosts/lists/store.ts';
import type { AppContext, Service } from './context.ts';
import { prompterOf } from './page-prompter.ts';

export function hostsService(context: AppContext): Service<'hosts'> {
  const prompter = prompterOf(context);
  return {
    lists: savedHostLists,
    questions: () => prompter.questions(),
    answer: ({ id, answer }) => prompter.answer(id, answer),
  };
}
