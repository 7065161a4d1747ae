// Repeated measurements, and the rows of the table that they become.

export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Takes turns between the named measurements, so that the machine's moods fall on all alike. Returns their samples. */
export async function alternate(measurements, rounds = 3) {
  const samples = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(measurements)) samples[name].push(await measure());
  }
  return samples;
}

export async function repeat(measure, rounds) {
  return (await alternate({ measure }, rounds)).measure;
}

const digits = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** The median, then the lowest and highest sample. */
function figure(samples, unit) {
  if (samples.length === 0 || !samples.every(Number.isFinite)) throw new Error(`Not measurements: [${samples}]`);
  const spread = `(${digits(Math.min(...samples))} to ${digits(Math.max(...samples))})`;
  return `${digits(median(samples))} ${unit} ${samples.length > 1 ? spread : ''}`.trim();
}

function comparison({ work, unit, ours, peer, peerName }) {
  const ratio = `${(median(ours) / median(peer)).toFixed(2)}×`;
  return { work, ours: figure(ours, unit), peerName, peer: figure(peer, unit), ratio };
}

/** A row whose target is a ratio of medians. Without `atLeast` it only reports. */
export function ratioRow({ atLeast, ...sides }) {
  if (atLeast === undefined) return comparison(sides);
  return {
    ...comparison(sides),
    target: `${atLeast}× or more`,
    met: median(sides.ours) >= atLeast * median(sides.peer),
  };
}

/** A row whose target is that the two sides' ranges overlap. */
export function agreementRow(sides) {
  const { ours, peer } = sides;
  const met = Math.min(...ours) <= Math.max(...peer) && Math.min(...peer) <= Math.max(...ours);
  return { ...comparison(sides), target: 'ranges overlap', met };
}

/** A row whose target is a bound on the median. Without `under` it only reports. */
export function limitRow({ work, unit, samples, under }) {
  const row = { work, ours: figure(samples, unit) };
  return under === undefined ? row : { ...row, target: `under ${under} ${unit}`, met: median(samples) < under };
}

/** A row for how far a rate is from the one asked for, either way. */
export function accuracyRow({ work, samples, wanted, withinPercent }) {
  const errors = samples.map((sample) => Math.abs(sample / wanted - 1) * 100);
  return limitRow({ work, unit: '% off', samples: errors, under: withinPercent });
}
