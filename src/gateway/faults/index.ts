import { brokenArguments } from './broken-arguments.ts';
import { cascade } from './cascade.ts';
import { contentFilter } from './content-filter.ts';
import { crash, crashAfterWrite } from './crash.ts';
import { duplicateCall } from './duplicate-call.ts';
import { empty } from './empty.ts';
import { errorInBody } from './error-in-body.ts';
import { failedListing } from './failed-listing.ts';
import type { Fault } from './fault.ts';
import { latency } from './latency.ts';
import { lostResponse } from './lost-response.ts';
import { lostScript } from './lost-script.ts';
import { malformed } from './malformed.ts';
import { missingArgument } from './missing-argument.ts';
import { outage } from './outage.ts';
import { overlay } from './overlay.ts';
import { pageError } from './page-error.ts';
import { paged } from './paged.ts';
import { partial } from './partial.ts';
import { rateLimit } from './rate-limit.ts';
import { readLag } from './read-lag.ts';
import { redelivered } from './redelivered.ts';
import { refusal } from './refusal.ts';
import { reordered } from './reordered.ts';
import { reset } from './reset.ts';
import { retryStorm } from './retry-storm.ts';
import { schemaDrift } from './schema-drift.ts';
import { serverError } from './server-error.ts';
import { sessionExpired } from './session-expired.ts';
import { slowPage } from './slow-page.ts';
import { stale } from './stale.ts';
import { stalledStream } from './stalled-stream.ts';
import { timeout } from './timeout.ts';
import { tokenCap } from './token-cap.ts';
import { tokenExpired } from './token-expired.ts';
import { unknownTool } from './unknown-tool.ts';

/** The order decides which kind a draw picks, so changing it changes what every seed means. */
export const faults: readonly Fault[] = [
  rateLimit,
  serverError,
  reset,
  timeout,
  latency,
  lostResponse,
  partial,
  empty,
  malformed,
  schemaDrift,
  stale,
  retryStorm,
  outage,
  cascade,
  slowPage,
  lostScript,
  pageError,
  overlay,
  tokenExpired,
  sessionExpired,
  readLag,
  paged,
  crash,
  crashAfterWrite,
  redelivered,
  reordered,
  tokenCap,
  brokenArguments,
  missingArgument,
  duplicateCall,
  unknownTool,
  refusal,
  contentFilter,
  stalledStream,
  failedListing,
  errorInBody,
];
