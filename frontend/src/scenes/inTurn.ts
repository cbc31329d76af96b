let last: Promise<unknown> = Promise.resolve();

/** Runs background reads one at a time, so that a page of cards never keeps a click waiting for a connection. */
export function inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}
