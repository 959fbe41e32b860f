import { render } from "solid-js/web";
import { App } from "./App";
import "./layout.css";
import "./entities.css";
import "./activity.css";

render(() => <App />, document.body);
