import { markup } from './markup.ts';

/** Sizes are in rem, so that print has only to set the root. System fonts only, since the card loads nothing. */
export const stylesheet = markup`
:root { --ink: #14212e; --dim: #5a6877; --line: #dbe1e7; --wash: #f3f6f9; --sea: #14567d; --band: #a5c9df;
  --red: #b3261e; --green: #17703f; --yellow: #8a5a00; font-size: 13px; print-color-adjust: exact; }
* { box-sizing: border-box; margin: 0; padding: 0; }
body { background: #e8edf1; color: var(--ink); font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
  font: 1rem/1.4 Inter, "Segoe UI", "Helvetica Neue", Roboto, Arial, system-ui, sans-serif; }
article { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1.35rem; max-width: 82rem; margin: 2.5rem auto;
  padding: 3.2rem 3.6rem; background: #fff; border-top: .45rem solid var(--sea); box-shadow: 0 2px 18px #14212e1f; }
header { display: flex; justify-content: space-between; align-items: center; gap: 2rem; }
h1 { font-size: 2.5rem; line-height: 1.15; letter-spacing: -.02em; }
h1 span { color: var(--sea); font-weight: 400; }
h2, .kicker, .conditions dt { font-size: .82rem; font-weight: 700; letter-spacing: .09em; text-transform: uppercase; }
h2, .kicker { color: var(--sea); }
h2 { margin-bottom: .5rem; padding-bottom: .3rem; border-bottom: 1px solid var(--ink); break-after: avoid; }
h3 { font-size: 1rem; }
ul { list-style: none; }
small { display: block; font-size: .82rem; font-weight: 400; }
.dim, footer { color: var(--dim); }
.red, .fail { color: var(--red); }
.green, .pass { color: var(--green); }
.yellow, .inconclusive, .broken, .unscored { color: var(--yellow); }
.stamp { flex: none; padding: .55rem 1.3rem; border: 2px solid; border-radius: .4rem; font-size: 1.4rem; font-weight: 700;
  text-align: center; background: color-mix(in srgb, currentColor 7%, #fff); }
.stamp small { color: var(--dim); }
.conditions { display: grid; grid-template-columns: repeat(4, 1fr); gap: .55rem 2.1rem; padding: .9rem 1.1rem;
  background: var(--wash); border-radius: .4rem; }
.conditions dt { color: var(--dim); font-size: .74rem; }
.tiles { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; }
.tiles section { padding: 0 0 0 1.1rem; border-left: 2px solid var(--band); }
.tiles .dim { font-size: .9rem; }
.value b { font-size: 2.5rem; line-height: 1.2; letter-spacing: -.03em; }
.value span { white-space: nowrap; }
.pair { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: 2.4rem; }
.rules li { display: flex; gap: .4rem; margin-bottom: .3rem; }
.mark { flex: none; width: 1.1rem; font-weight: 700; }
blockquote { margin-top: .35rem; padding-left: .7rem; border-left: 2px solid var(--line); color: var(--dim); }
.key { margin-bottom: .4rem; font-size: .9rem; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; white-space: nowrap; }
th, td { padding: .17rem 0 .17rem 1.6rem; border-bottom: 1px solid var(--line); text-align: left; }
th:first-child { width: 1%; padding-left: 0; }
tbody th { font-weight: 400; }
.count { width: 1%; text-align: right; }
.rate { display: flex; align-items: center; gap: .8rem; }
.rate .dim { font-size: .9rem; }
.bar { position: relative; flex: 1; min-width: 3rem; height: .5rem; background: var(--wash); border-radius: 1rem; }
.bar i, .bar u { position: absolute; height: 100%; border-radius: 1rem; background: var(--band); }
.bar u { top: -.1rem; width: .7rem; height: .7rem; margin-left: -.35rem; background: var(--sea); }
.absent .bar { filter: grayscale(1); opacity: .5; }
.summary { columns: 2; column-gap: 2.4rem; }
.summary div { display: grid; grid-template-columns: 8rem 1fr; padding: .2rem 0; border-bottom: 1px solid var(--line); }
.summary dt { font-weight: 700; }
.item { display: inline-block; margin-right: .8rem; }
.fine li { margin: 0 0 .15rem 1.5rem; font-size: .9rem; list-style: disc; }
.fine li::marker { color: var(--band); }
tr, li, .summary div, .tiles { break-inside: avoid; }
footer { padding-top: .6rem; border-top: 1px solid var(--line); font-size: .85rem; }
@media screen and (max-width: 760px) {
  article { margin: 0 0 1rem; padding: 1.5rem; }
  header { flex-wrap: wrap; gap: 1rem; }
  .conditions, .tiles { grid-template-columns: 1fr 1fr; grid-auto-flow: row; row-gap: 1rem; }
  .pair { grid-template-columns: 1fr; grid-auto-flow: row; }
  .summary { columns: 1; }
}
@page { margin: 11mm 13mm; }
@media print {
  :root { font-size: 9.5px; }
  body { background: none; }
  article { max-width: none; margin: 0; padding: 1.4rem 0 0; box-shadow: none; }
  article + article { break-before: page; }
}
`;
