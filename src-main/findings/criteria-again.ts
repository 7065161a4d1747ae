import type { CampaignPoint } from '../../src-shared/model/campaigns/record.ts';
import type { Criteria, Verdict } from '../../src-shared/model/verdict.ts';
import { isWhere } from '../../src-shared/presentation/campaign-plot.ts';
import { criteriaAt } from './criteria.ts';
import { parseThreshold } from './threshold.ts';

/**
 * What one run was held to, for holding its repeat to the same. The repeat is no part of a campaign or a size sweep,
 * so it has no values for `where` or a baseline to match. `size` picks one run from its sweep's verdict.
 */
export function criteriaAgain(verdict: Verdict | null, size?: Pick<CampaignPoint, 'values'>): Criteria | null {
  if (!verdict) return null;
  const applied = [...new Set(verdict.checks.map(({ threshold }) => threshold))].filter(
    (text) => !size || isWhere(size, parseThreshold(text).where),
  );
  if (applied.length === 0) return null;
  const baseline = (size ? criteriaAt(verdict.criteria, size, 1) : verdict.criteria)?.baseline ?? null;
  return {
    ...verdict.criteria,
    thresholds: [...new Set(applied.map((text) => text.replace(/\s+where\s.*/s, '')))],
    baseline: baseline && { ...baseline, references: baseline.references.map((one) => ({ ...one, values: null })) },
  };
}
