import type { ReactNode } from 'react';

/** A user's name for something, in a table. It wraps, since long names may differ in any part. */
export function Name({ wide, children }: { wide?: boolean; children: ReactNode }): ReactNode {
  return <span className={wide ? 'name long' : 'name'}>{children}</span>;
}
