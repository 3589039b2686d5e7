import { type ReactNode, useLayoutEffect, useRef } from 'react';

interface Props {
  title: string;
  /** What the panel shows, in a sentence or two. */
  about?: ReactNode;
  controls?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, about, controls, children }: Props): ReactNode {
  return (
    <section className="panel">
      <header>
        <h2>{title}</h2>
        {controls}
      </header>
      {about && <p className="about">{about}</p>}
      {children}
    </section>
  );
}

/** A part that may scroll, which a keyboard must then be able to reach. */
export function Scroll({
  label,
  className = '',
  showing,
  children,
}: {
  label: string;
  className?: string;
  /** Names what it holds. When that changes, it starts again at its top. */
  showing?: number;
  children: ReactNode;
}): ReactNode {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (showing !== undefined) box.current?.scrollTo(0, 0);
  }, [showing]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no focus by itself.
    <section ref={box} className={`scroll ${className}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function Table({
  label,
  columns,
  stacked,
  children,
}: {
  label: string;
  /** A title that begins with `>` is for a column of numbers. */
  columns: readonly string[];
  /** On a phone, each row wraps over several lines, and a cell's `data-label` stands in for its column's title. */
  stacked?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <Scroll label={label}>
      <table className={stacked ? 'list stacked' : 'list'}>
        <thead>
          <tr>
            {columns.map((title) => (
              <th key={title} scope="col" className={title.startsWith('>') ? 'number' : undefined}>
                {title.replace(/^>/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </Scroll>
  );
}
