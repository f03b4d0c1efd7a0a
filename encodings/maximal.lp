% The compatible graphs to which no edge can be added. Use with compatible.lp.
% Input: home(Node, Group) for the nodes near a cycle of groups, where a node outside every cluster
%        is its own group;
%        earlier(Node, Node), to keep one graph of those that differ by a renaming.

#defined home/2.
#defined earlier/2.

% Following paths takes quadratic room. A caller who turns it off must keep to the maximal models
% of the heuristic below, with --enum-mode=domRec.
#const follow_paths = 1.

:- not directed, permitted(From, To), not link(From, To).

% A directed edge may be absent only if it would close a cycle. Where both directions are
% permitted, one of the two never does.
either_way(From, To) :- directed, permitted(From, To), permitted(To, From).
:- either_way(From, To), not link(From, To), not link(To, From).

one_way(From, To) :- follow_paths = 1, directed, permitted(From, To), not either_way(From, To).
:- one_way(From, To), not link(From, To), not leads(To, From).

% Paths are followed only among groups that lie on a cycle with such an edge.
feeds(Tail, Head) :- permitted(From, To), home(From, Tail), home(To, Head).
feeds(Tail, Head) :- implied(From, To), home(From, Tail), home(To, Head).
above(Tail, Head) :- follow_paths = 1, feeds(Tail, Head).
above(Tail, Head) :- above(Tail, Middle), feeds(Middle, Head).
returns(To, Head) :- one_way(From, To), home(From, Tail), home(To, Head), above(Head, Tail).

leads(Start, Start) :- returns(Start, _).
leads(Start, To) :-
    leads(Start, From), link(From, To), returns(Start, Head), home(To, Group), above(Group, Head).

#edge (First, Second) : earlier(First, Second).

% Adding edges one by one, until none fits, reaches a maximal graph with almost no search. The
% order is scrambled so that each drawn edge gets one early.
#heuristic link(From, To) : permitted(From, To). [1 + ((From * 37 + To * 59) \ 997) ** 2 \ 997, true]
