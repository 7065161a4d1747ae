import { runStudy } from '../run.ts';
import type { Conclusion, Planned } from '../study.ts';
import { type SizesRequest, sizesStudy } from './sizes-study.ts';

/** One size is an ordinary run, and several are a size sweep. */
export function runOrSizesStudy(request: SizesRequest): Planned<Conclusion> {
  const { sizes, test: _test, description: _description, ...shared } = request;
  const [only, second] = sizes;
  if (!only || second) return sizesStudy(request);
  return runStudy({ ...shared, experiment: only.experiment, warnings: only.warnings });
}
