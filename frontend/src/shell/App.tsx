import { useComputed } from "@preact/signals";
import { Landing, OpenScene, RunPage } from "../debugger/RunPage";
import { EvaluatePage } from "../evaluate/EvaluatePage";
import { FitPage } from "../fit/FitPage";
import { LabPage } from "../lab/LabPage";
import { RoomsPage } from "../rooms/RoomsPage";
import { PreviewPage } from "../scenes/PreviewPage";
import { ScenesPage } from "../scenes/ScenesPage";
import { type Page, route } from "./route";

export function App() {
  // Computed, so that a new frame in the URL does not render the whole app again.
  const page = useComputed(() => route.value.page as Page).value;
  const run = useComputed(() => route.value.params.run).value;
  if (page === "run" && run) return <RunPage key={run} path={run} />;
  if (page === "fit") return <FitPage />;
  if (page === "evaluate") return <EvaluatePage />;
  if (page === "rooms") return <RoomsPage />;
  if (page === "open") return <OpenScene />;
  if (page === "lab") return <LabPage />;
  if (page === "preview") return <PreviewPage />;
  return page ? <ScenesPage /> : <Landing />;
}
