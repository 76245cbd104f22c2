import { Spinner } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { Link } from "./router";

/** Stands in for what is loading, or could not be loaded. */
export function Placeholder({ error, children = "Loading" }: { error?: Error; children?: string }) {
  return (
    <div class="page slim stack">
      {error ? (
        <>
          <Problem error={error} />
          <p>
            <Link href="/recent">See recent jobs</Link> or <Link href="/">start a new match</Link>.
          </p>
        </>
      ) : (
        <p class="loading" role="status">
          <Spinner /> {children}…
        </p>
      )}
    </div>
  );
}
