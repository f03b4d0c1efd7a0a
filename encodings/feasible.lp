% Whether some acyclic graph has an edge for each drawn edge of a cluster graph.
% Input: member(End, Node), where a node is its own member; demands(Edge, End, End).
%
% In a causal order, a drawn edge is easiest to meet from the first member of its tail to the last
% member of its head. So only those two are chosen, and the program grows with the members alone.

#defined member/2.
#defined demands/3.

% The caller assumes these, to find the edges to blame.
{ kept(Edge) } :- demands(Edge, _, _).

{ first(End, Node) : member(End, Node) } = 1 :- member(End, _).
{ last(End, Node) : member(End, Node) } = 1 :- member(End, _).
several(End) :- member(End, _), 2 { member(End, Node) }.
:- several(End), first(End, Node), last(End, Node).

#edge (Node, leaves(End)) : first(End, Node).
#edge (leaves(Tail), enters(Head)) : demands(Edge, Tail, Head), kept(Edge).
#edge (enters(End), Node) : last(End, Node).

#show.
