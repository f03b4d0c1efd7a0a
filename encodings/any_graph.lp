% Open walks in any graph that is compatible with a cluster graph.
% Use with compatible.lp, which chooses the directed edges, and walks.lp, which follows them.
% Input: confounded/2 for every permitted bidirected edge, since one more never closes a walk.

edge(Parent, Child) :- link(Parent, Child).

% The caller assumes the arrivals that it has seen, and asks again until no graph adds one.
{ seen_head(Node); seen_tail(Node) } :- node(Node).

adds :- arrived(Node, head), not seen_head(Node).
adds :- arrived(Node, tail), not seen_tail(Node).
:- not adds.
