% Open walks in any graph that is compatible with a cluster graph.
% Use with compatible.lp, which chooses the directed edges, and walks.lp, which follows them.
% Input: confounded/2 for every permitted bidirected edge, since one more never closes a walk;
%        alike(First, Second) for the pairs of members that no drawn edge tells apart.

#defined alike/2.

edge(Parent, Child) :- link(Parent, Child).

% The caller assumes the arrivals that it has seen, and asks again until no graph adds one.
{ seen_head(Node); seen_tail(Node) } :- node(Node).

adds :- arrived(Node, head), not seen_head(Node).
adds :- arrived(Node, tail), not seen_tail(Node).
:- not adds.

% Members that the question treats alike too can be renamed, so one order among them is enough.
% Without this, to show that no graph adds an arrival the solver would try every order.
state(Node, source) :- source(Node).
state(Node, closed) :- closed(Node).
state(Node, acted) :- acted(Node).
state(Node, seen_head) :- seen_head(Node).
state(Node, seen_tail) :- seen_tail(Node).
differ(First, Second) :- alike(First, Second), state(First, State), not state(Second, State).
differ(First, Second) :- alike(First, Second), state(Second, State), not state(First, State).
#edge (First, Second) : alike(First, Second), not differ(First, Second).
