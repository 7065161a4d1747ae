import type { AppContext, Service } from './context.ts';

export function experimentsService(_context: AppContext): Service<'experiments'> {
  return {};
}
