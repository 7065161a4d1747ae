import type { AppContext, Service } from './context.ts';

export function hostsService(_context: AppContext): Service<'hosts'> {
  return {};
}
