// Stops electron-builder, however it was started, from making an installer that hosts could not use.
export { refuseUnlessReleasable as default } from '../scripts/lib/prebuilt.mjs';
