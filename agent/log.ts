let sink = (line: string): void => void process.stderr.write(line);

/** For agents that have no process, and so no standard error, of their own. */
export function sendLogTo(other: (line: string) => void): void {
  sink = other;
}

/** Standard error is this follower's log. Standard output may be carrying gRPC. */
export function log(message: string): void {
  sink(`${new Date().toISOString()} ${message}\n`);
}
