/** A change to one top-level function or class of a framework, made as its file loads. */
export interface Hook<Binding = never> {
  /** The package that holds the file. */
  package: string;
  /** The file's path in that package, as a regular expression, for each of its builds. */
  file: string;
  binding: string;
  /** Gives what takes the binding's place. Throws if it is not as expected. */
  wrap(original: Binding): unknown;
}
