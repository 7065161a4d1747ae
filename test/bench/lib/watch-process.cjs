// Preloaded into a leader or an agent. At exit it writes what the process used, and how its heartbeats arrived.
const { subscribe } = require('node:diagnostics_channel');
const { writeFileSync } = require('node:fs');
const path = require('node:path');

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const cpu = [];
setInterval(() => cpu.push({ atMs: Date.now(), seconds: cpuSeconds() }), 500).unref();

let longestGapMs = 0;
const lastBeatMs = new Map();
subscribe('verbslab:heartbeat', (followerId) => {
  const nowMs = performance.now();
  longestGapMs = Math.max(longestGapMs, nowMs - (lastBeatMs.get(followerId) ?? nowMs));
  lastBeatMs.set(followerId, nowMs);
});

process.on('exit', () => {
  const usage = {
    role: process.argv.includes('--stdio') ? 'agent' : 'leader',
    peakBytes: process.resourceUsage().maxRSS * 1024,
    cpuSeconds: cpuSeconds(),
    cpu,
    longestGapMs,
  };
  writeFileSync(path.join(process.env.VERBSLAB_BENCH_USAGE, `${process.pid}.json`), JSON.stringify(usage));
});
