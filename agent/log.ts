/** Standard error is this follower's log. Standard output may be carrying gRPC. */
export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${message}\n`);
}
