% The ends of all open walks from some sources, in a mutilated graph (Shachter 1998, Bayes-Ball).
% Input:  size/1, edge/2, confounded/2. Nodes are 0 .. size-1, less any left_out/1.
%         The graph may have cycles.
% Output: arrived(Node, head), by an edge that points at the node; arrived(Node, tail), from a child.
%
% One solve answers a separation, Rules 1 to 3, or a question on ancestors, districts or
% inducing paths: reasoner/logic/ says which.

#defined left_out/1. #defined edge/2. #defined confounded/2.
node(Node) :- size(Nodes), Node = 0 .. Nodes - 1, not left_out(Node).

% The caller assumes these, so we ground only once. A node that is acted on is also `closed`.
{ source(Node); closed(Node); acted(Node) } :- node(Node).

arrived(Child, head) :- descends(Parent), edge(Parent, Child).
arrived(Other, head) :- climbs(Node), confounded(Node, Other).
arrived(Other, head) :- climbs(Node), confounded(Other, Node).
arrived(Parent, tail) :- climbs(Child), edge(Parent, Child).

% A walk leaves a source along any edge; a closed source keeps it from its children.
climbs(Node) :- source(Node), not acted(Node).
descends(Node) :- source(Node), not closed(Node).

% A node that is not closed passes a walk on, unless it would be a collider.
descends(Node) :- arrived(Node, _), not closed(Node).
climbs(Node) :- arrived(Node, tail), not closed(Node).

% A closed node turns a walk back, which opens it and its ancestors as colliders.
% At an action the walk ends instead, since the edge that it came by is cut.
climbs(Node) :- arrived(Node, head), closed(Node), not acted(Node).

#show.
#show report(0, Node) : arrived(Node, head).
#show report(1, Node) : arrived(Node, tail).
