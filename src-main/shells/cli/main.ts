import { startSpareAgents } from '../../hosts/local-process.ts';

const [command, ...words] = process.argv.slice(2);
const isLocalTest = ['bw', 'lat'].includes(command ?? '') && words.includes('--local');
// Before anything else is loaded. A wrong guess costs only the processes.
if (isLocalTest && process.platform === 'linux' && !words.includes('--print-config')) startSpareAgents(2);

void import('./run-program.ts');
